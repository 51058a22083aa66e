"""Every guess that a guard relies on. What can't be told is treated as dangerous."""
