"""Types, events and the fold from events to state. No I/O."""
