"""What the Questions tab of Hermes's dashboard shows. The page and its routes are in dashboard/."""
