"""Linux hosts, whose test boot is one extra boot entry that is used once."""
