(define (weekday day) (mod day 7))
(show (weekday 20))
(show (min (weekday 13) 4))
(show (weekday (- 2 11)))
;CHECK:6
;CHECK:4
;CHECK:5
;CHECK:
