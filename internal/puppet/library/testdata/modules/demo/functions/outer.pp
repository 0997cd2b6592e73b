function demo::outer() { demo::in_ruby(Demo::Absent) }
