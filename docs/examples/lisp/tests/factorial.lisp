(define (factorial n) (if (< n 2) 1 (* n (factorial (- n 1)))))
(show (factorial 6))
;CHECK:720
;CHECK:
