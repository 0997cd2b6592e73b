# Evaluates a JSON array of snippets with Puppet, and prints for each its value or its error.
# Arguments: a scratch folder, the module path, and hiera.yaml.
require 'json'
require 'puppet'
require 'puppet_pal'

scratch, modulepath, hiera = ARGV
Puppet.initialize_settings(%w[confdir codedir vardir logdir rundir].flat_map { |name| ["--#{name}", scratch] })
Puppet[:strict_variables] = true
Puppet[:hiera_config] = hiera
Puppet[:tasks] = true

def show(value)
  case value
  when Array then "[#{value.map { |item| show(item) }.join(', ')}]"
  when Hash then "{#{value.map { |key, item| "#{show(key)} => #{show(item)}" }.join(', ')}}"
  when String then "<#{value}>"
  when nil, :undef then 'undef'
  when Regexp then "/#{value.source}/"
  when Puppet::Pops::Types::PSensitiveType::Sensitive then "Sensitive(#{show(value.unwrap)})"
  else value.to_s
  end
end

snippets = JSON.parse($stdin.read)
results = Puppet::Pal.in_tmp_environment('test', modulepath: modulepath.split(':'), facts: {}) do |pal|
  pal.with_script_compiler do |compiler|
    snippets.map do |snippet|
      { value: show(compiler.evaluate_string("with() || {\n#{snippet}\n}")).scrub }
    rescue StandardError => e
      { error: e.message.scrub }
    end
  end
end
puts JSON.generate(results)
