"""Model servers: finding them, and talking to them."""
