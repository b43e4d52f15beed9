"""The summarizers that descend from SUM-GAN."""
