"""The guards on a call that uses something up: a once-key, a rate slot or an approval."""
