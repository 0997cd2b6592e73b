lookup_options:
  merged: {merge: unique}
  "^pass": {convert_to: Sensitive}
list: [a, b]
conf: {a: 2, z: 0, inner: {two: 2, list: [w]}}
nothing: 1
merged: [bottom]
password: hunter2
enabled: yes
mode: 0644
url: "https://host:%{lookup('port')}/%{literal('%')}"
copy: "%{alias('list')}"
loop: "%{lookup('loop')}"
