; The hour on a 24-hour clock, some hours from now.
(define now 3)
(define (later hours) (mod (+ now hours) 24))
(show (later 5))
(show (later 30))
(show (later -8))
;CHECK:8
;CHECK:9
;CHECK:19
;CHECK:
