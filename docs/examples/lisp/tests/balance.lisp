(define (after balance spent) (- balance spent))
(let left (after 20 50)
  (unless (>= left 0) (show left))
  (show (min left 10)))
;CHECK:-30
;CHECK:-30
;CHECK:
