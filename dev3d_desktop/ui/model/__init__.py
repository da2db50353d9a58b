"""What the window shows, and the commands that change it. No widgets."""
