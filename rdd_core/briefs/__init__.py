"""Briefs as data: their schema, their files, and every edit of one."""
