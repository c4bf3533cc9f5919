"""Internal. Results made fit to read: text/ and site/, over the views that they share."""
