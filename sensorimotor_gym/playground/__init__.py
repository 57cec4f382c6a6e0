"""Small worlds that test curiosity: each has a part that can be learned, among distractions."""
