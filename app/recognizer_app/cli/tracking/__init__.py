"""The parts of recognizer-track."""
