# Runs rdoc on a part of the standard library, and prints how many objects Ruby says that took.
require 'rdoc/rdoc'

def document(path) = RDoc::RDoc.new.document(['-q', '--dry-run', path])

path = "#{RbConfig::CONFIG['rubylibdir']}/#{ARGV[0]}"
puts 'ready'
$stdout.flush
$stdin.gets
before = GC.stat(:total_allocated_objects)
document(path)
puts GC.stat(:total_allocated_objects) - before
