(define monday -12)
(define tuesday 3)
(define (colder one other) (min one other))
(show (colder tuesday 8))
(show (colder monday tuesday))
;CHECK:3
;CHECK:-12
;CHECK:
