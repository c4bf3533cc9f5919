from wire import answer, send, serve

serve(lambda turn: send(answer(turn, tile=[7, 7])))
