function demo::factorial($n) { if $n <= 1 { 1 } else { $n * demo::factorial($n - 1) } }
