require "json"
require "tempfile"

Tempfile.create do |file|
  file.puts JSON.generate(Thread.new { 3 + 4 }.value)
  file.flush
  Process.wait(fork { exec "cat", file.path })
end
