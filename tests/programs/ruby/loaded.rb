# Loaded by places.rb.
here
