function demo::double(Integer $n, $by = 2) >> Integer { if $n < 0 { return 0 } $n * $by }
