# Threads that each do one thing: compress without the GVL, compute, and make garbage.
require 'zlib'
require_relative 'clock'

TEXT = Random.new(1).bytes(1 << 16).unpack1('b*').freeze

def compress = Zlib::Deflate.deflate(TEXT, 4)
def litter = Array.new(20_000) { |number| [number] }.size

def compute
  turn = 0
  turn += 1 while turn < 500_000
end

def repeat(job)
  Thread.current.name = "#{job} with a long name"
  60.times { __send__(job) }
end

jobs = %i[compress compute litter]
if ARGV[0] == 'ractors'
  Warning[:experimental] = false
  ractors = jobs.map { |job| Ractor.new(job) { |own| repeat(own) } }
  ractors.each { |ractor| ractor.respond_to?(:value) ? ractor.value : ractor.take }
else
  jobs.map { |job| Thread.new { repeat(job) } }.each(&:join)
end
