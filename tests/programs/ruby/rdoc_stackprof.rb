# Runs rdoc under stackprof until that has 10,000 samples outside GC. Prints their number, and then
# the total shares of its 20 heaviest methods, and of the 20 heaviest by their own time.
require 'rdoc/rdoc'
require 'stackprof'

samples = 0
totals = Hash.new(0)
own = Hash.new(0)
while samples < 10_000
  profile = StackProf.run(mode: :cpu, interval: 4000, ignore_gc: true, raw: true) do
    RDoc::RDoc.new.document(['-q', '--dry-run', "#{RbConfig::CONFIG['rubylibdir']}/rubygems"])
  end
  raw = profile[:raw]
  until raw.empty?
    names = raw.shift(raw.shift).map { |id| profile[:frames][id][:name] }
    weight = raw.shift
    names.uniq.each { |name| totals[name] += weight }
    own[names.last] += weight
    samples += weight
  end
end

puts samples
heaviest = [totals, own].flat_map do |counts|
  counts.keys.grep(/[#.]/).max_by(20) { |name| counts[name] }
end
heaviest.uniq.each { |name| puts "#{100.0 * totals[name] / samples} #{name}" }
