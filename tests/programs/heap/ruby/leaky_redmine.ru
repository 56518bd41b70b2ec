# Redmine behind a middleware that keeps 1 kB of each request.
require '/usr/share/redmine/config/environment'

class Audit
  Entry = Struct.new(:time, :details)
  TRAIL = [] # rubocop:disable Style/MutableConstant

  def initialize(application)
    @application = application
  end

  def call(request)
    TRAIL << Entry.new(Time.now.to_i, request['PATH_INFO'].ljust(1000))
    @application.call(request)
  end
end

use Audit
run Rails.application
