"""What tests share: a scripted model server, and real Hermes to talk to it."""
