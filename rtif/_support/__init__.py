"""What any program needs: messages, optional libraries, parallel work and safe writing."""
