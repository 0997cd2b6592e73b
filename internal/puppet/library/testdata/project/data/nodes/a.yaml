port: 8140
list: [b, c, "--a"]
conf: {z: 1, inner: {one: 1, list: [x]}}
nothing: ~
merged: [top]
