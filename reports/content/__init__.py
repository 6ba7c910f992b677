"""What each part of the bulletin says. The templates only lay it out."""
