package bot;

import bot.Protocol.Choice;
import bot.Protocol.Move;
import bot.Protocol.Rules;
import bot.Protocol.Turn;
import java.util.Random;

/** Your strategy: edit here. Protocol.java lists all that a turn tells you. */
final class Strategy {
    /** The pips left in a losing hand are the winner's points, so shed them. */
    private double worth(Move move, Turn turn) {
        return move.against() + move.leftOpen();
    }

    /** One of the turn's moves, and a note for the replay. The dice are seeded for each match, so matches repeat. */
    Choice choose(Turn turn, Rules rules, Random dice) {
        Move best = turn.moves().get(0);
        double most = Double.NEGATIVE_INFINITY;
        for (Move move : turn.moves()) {
            double value = worth(move, turn) + dice.nextDouble(); // The dice break ties.
            if (value > most) {
                best = move;
                most = value;
            }
        }
        return new Choice(best, "sheds " + (best.against() + best.leftOpen()) + " pips");
    }
}
