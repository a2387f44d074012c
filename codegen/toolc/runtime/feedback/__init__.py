"""What is wrong with a call, and how to tell the model without showing a secret."""
