"""Files: landmarks, images and their folders, saved models, and writing whole or not at all."""
