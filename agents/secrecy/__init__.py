"""The secrecy game (HQLA): Alice picks her power against eavesdroppers that listen or jam."""
