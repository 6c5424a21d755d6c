import Control.Concurrent
import System.Directory
import System.IO
import System.Process

main :: IO ()
main = do
  total <- newEmptyMVar
  _ <- forkOS (putMVar total (3 + 4 :: Int))
  (file, handle) <- getTemporaryDirectory >>= (`openTempFile` "main")
  takeMVar total >>= hPrint handle
  hClose handle
  callProcess "cat" [file]
