"""What is known of each class of shapes beyond its form: joints, weights and sets."""
