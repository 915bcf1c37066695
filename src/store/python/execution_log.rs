//! TEMPORARY: the lead is filling this file; leave it and its `mod` line alone.
