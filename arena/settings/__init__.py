"""Internal. What users type, read with forgiveness and refused with a reason."""
