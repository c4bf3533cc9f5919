"""Internal. Tools that show an author what a bot does."""
