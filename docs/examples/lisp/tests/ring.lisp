; Walking backwards round a ring of five places.
(define size 5)
(define (step place by) (mod (- place by) size))
(let start 1
  (show (step start 1))
  (show (step start 3)))
;CHECK:0
;CHECK:3
;CHECK:
