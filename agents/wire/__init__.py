"""The wire: phases as typed messages over ZeroMQ, between the conductor and agents in other processes."""
