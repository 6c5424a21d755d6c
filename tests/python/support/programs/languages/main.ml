let () =
  let file, channel = Filename.open_temp_file "main" "" in
  Printf.fprintf channel "%d\n%!" (3 + 4);
  ignore (Unix.system ("cat " ^ Filename.quote file))
