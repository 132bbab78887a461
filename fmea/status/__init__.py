"""What is known of a worksheet now. It only reads."""
