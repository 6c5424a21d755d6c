; A fraction in its lowest terms.
(define top 84)
(define bottom 36)
(let common (gcd top bottom)
  (show (div top common))
  (show (div bottom common)))
;CHECK:7
;CHECK:3
;CHECK:
