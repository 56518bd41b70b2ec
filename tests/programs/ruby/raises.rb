# Raises 300 times in one method and 700 times in another.
def seldom
  raise ArgumentError
rescue ArgumentError
  nil
end

def often
  raise KeyError
rescue KeyError
  nil
end

100.times do
  3.times { seldom }
  7.times { often }
end
