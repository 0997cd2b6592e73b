# @summary Greets whoever logs in
# @param message The line below the host's name
class motd (String $message) {
  file { '/etc/motd':
    content => epp('motd/motd.epp', { 'message' => $message }),
    mode    => '0644',
  }
}
