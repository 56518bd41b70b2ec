# Usage: deep.rb blocks|methods LEVELS
require_relative 'clock'

# Three frames a level, of which Array#each_index is a C function that calls back.
def blocks(levels)
  levels.zero? ? spin(0.5) : [0].each_index { blocks(levels - 1) }
end

def methods(levels)
  levels.zero? ? spin(0.5) : methods(levels - 1)
end

send(ARGV[0], Integer(ARGV[1]))
