package bot;

import bot.Protocol.*;
import java.util.*;

final class Strategy {
    Choice choose(Turn t, Rules r, Random dice) {
        var events = new ArrayList<Object[]>();
        for (Event e : t.events()) events.add(new Object[] {e.seat(), e.act(), e.tile(), e.ends()});
        Object[] all = {
            r, t.seat(), t.hand(), t.ends(), t.moves(), events.toArray(),
            t.counts(), t.boneyard(), t.scores(), t.moveMs(), t.bankMs()
        };
        System.out.println(Arrays.deepToString(all).replaceAll("[A-Z]\\w+\\[|\\w+=|null", ""));
        return new Choice(t.moves().get(0), null);
    }
}
