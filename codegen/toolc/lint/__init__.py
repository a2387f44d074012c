"""Find tool designs that are easy to call wrongly."""
