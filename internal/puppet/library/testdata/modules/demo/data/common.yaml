demo::colour: blue
