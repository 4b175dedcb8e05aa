"""The tab's brief: its one state object, the sidebar's choice, the editor and trial targets."""
