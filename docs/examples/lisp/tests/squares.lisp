(define (square n) (* n n))
(times 2 (show (square 12)))
(show (+ (square 3) (square -4)))
;CHECK:144
;CHECK:144
;CHECK:25
;CHECK:
